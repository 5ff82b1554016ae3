/** Adding and removing the nodes and cables of a live fabric. */
@NullMarked
package dev.weft.fabric.cabling;

import org.jspecify.annotations.NullMarked;
