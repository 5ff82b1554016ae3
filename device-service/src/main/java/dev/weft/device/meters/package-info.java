/** The worker's Micrometer series. */
@NullMarked
package dev.weft.device.meters;

import org.jspecify.annotations.NullMarked;
