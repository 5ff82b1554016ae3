/** Starts services in this process, puts them on its ports, and stops them in order. */
@NullMarked
package dev.weft.cli.host;

import org.jspecify.annotations.NullMarked;
