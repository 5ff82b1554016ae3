/** Multicast groups, and the trees that their packets follow. */
@NullMarked
package dev.weft.fabric.multicast;

import org.jspecify.annotations.NullMarked;
