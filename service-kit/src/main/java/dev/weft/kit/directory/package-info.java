/** The fabric service's directory, as the other services see it. */
@NullMarked
package dev.weft.kit.directory;

import org.jspecify.annotations.NullMarked;
