/** The fabric as UFM's clients see and change it. The gateway speaks their HTTP and JSON. */
@NullMarked
package dev.weft.fabric.ufm;

import org.jspecify.annotations.NullMarked;
