/** What a fabric's nodes and its own subnet manager answer to management datagrams. */
@NullMarked
package dev.weft.fabric.agents;

import org.jspecify.annotations.NullMarked;
