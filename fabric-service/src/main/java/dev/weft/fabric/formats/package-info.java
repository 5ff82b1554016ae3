/** Topology files: what they say, and whether it makes a fabric. */
@NullMarked
package dev.weft.fabric.formats;

import org.jspecify.annotations.NullMarked;
