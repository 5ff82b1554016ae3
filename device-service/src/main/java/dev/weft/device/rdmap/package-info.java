/** iWARP's RDMAP and DDP over a byte stream. It does no I/O. */
@NullMarked
package dev.weft.device.rdmap;

import org.jspecify.annotations.NullMarked;
