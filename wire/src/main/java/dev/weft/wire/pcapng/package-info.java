/** Capture files, and the headers that each link type has in them. */
@NullMarked
package dev.weft.wire.pcapng;

import org.jspecify.annotations.NullMarked;
