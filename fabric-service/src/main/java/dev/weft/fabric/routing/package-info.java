/** Pure functions from a topology to forwarding tables, and the walk that follows them. */
@NullMarked
package dev.weft.fabric.routing;

import org.jspecify.annotations.NullMarked;
