/** MPA's start-up frames: RFC 5044, with RFC 6581's enhanced data. */
@NullMarked
package dev.weft.wire.mpa;

import org.jspecify.annotations.NullMarked;
