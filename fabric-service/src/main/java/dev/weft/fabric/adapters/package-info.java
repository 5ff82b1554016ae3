/** Adapters: their nodes, addresses and workers. */
@NullMarked
package dev.weft.fabric.adapters;

import org.jspecify.annotations.NullMarked;
