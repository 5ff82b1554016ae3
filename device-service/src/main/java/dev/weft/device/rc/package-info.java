/** InfiniBand's reliable connected transport. It does no I/O and is told the time. */
@NullMarked
package dev.weft.device.rc;

import org.jspecify.annotations.NullMarked;
