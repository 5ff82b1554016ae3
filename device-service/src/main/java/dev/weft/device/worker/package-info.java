/** The worker's identity, its adapters and its session with the fabric service. */
@NullMarked
package dev.weft.device.worker;

import org.jspecify.annotations.NullMarked;
