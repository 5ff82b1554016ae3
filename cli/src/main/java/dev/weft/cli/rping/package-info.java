/** Both roles of rping, played through the public API. */
@NullMarked
package dev.weft.cli.rping;

import org.jspecify.annotations.NullMarked;
