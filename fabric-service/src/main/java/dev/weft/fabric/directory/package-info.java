/** The committed directory, and the services that watch it. */
@NullMarked
package dev.weft.fabric.directory;

import org.jspecify.annotations.NullMarked;
