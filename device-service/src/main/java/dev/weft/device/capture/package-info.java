/** Bounded recordings of an adapter's packets, as pcapng files. */
@NullMarked
package dev.weft.device.capture;

import org.jspecify.annotations.NullMarked;
