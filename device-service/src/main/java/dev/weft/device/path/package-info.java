/** Paths through the fabric, and the sending and counting of packets on them. */
@NullMarked
package dev.weft.device.path;

import org.jspecify.annotations.NullMarked;
