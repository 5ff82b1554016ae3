/** The fabrics that exist, each with its epochs. */
@NullMarked
package dev.weft.fabric.registry;

import org.jspecify.annotations.NullMarked;
