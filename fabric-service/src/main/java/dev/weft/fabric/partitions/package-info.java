/** Partitions, their members, and the P_Key table that each port gets from them. */
@NullMarked
package dev.weft.fabric.partitions;

import org.jspecify.annotations.NullMarked;
