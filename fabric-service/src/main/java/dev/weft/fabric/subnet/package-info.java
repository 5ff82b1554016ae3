/** What an external subnet manager sets in a fabric, and the traps that it is sent. */
@NullMarked
package dev.weft.fabric.subnet;

import org.jspecify.annotations.NullMarked;
