/** Integers in byte arrays. */
@NullMarked
package dev.weft.wire.bytes;

import org.jspecify.annotations.NullMarked;
