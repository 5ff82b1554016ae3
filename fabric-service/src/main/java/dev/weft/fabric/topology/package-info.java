/** Nodes, ports, cables and LIDs as immutable arrays, and the generators that make them. */
@NullMarked
package dev.weft.fabric.topology;

import org.jspecify.annotations.NullMarked;
