/** InfiniBand's UC and UD transports. They do no I/O. */
@NullMarked
package dev.weft.device.unreliable;

import org.jspecify.annotations.NullMarked;
