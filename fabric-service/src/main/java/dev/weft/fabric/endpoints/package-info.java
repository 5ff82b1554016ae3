/** Endpoints: the stored doors onto a fabric, and their opening and closing. */
@NullMarked
package dev.weft.fabric.endpoints;

import org.jspecify.annotations.NullMarked;
