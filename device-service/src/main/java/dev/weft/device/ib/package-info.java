/** The InfiniBand adapter: its QP states, its ports and QP 1. */
@NullMarked
package dev.weft.device.ib;

import org.jspecify.annotations.NullMarked;
