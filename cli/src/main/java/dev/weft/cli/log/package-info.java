/** How a server's log is written. */
@NullMarked
package dev.weft.cli.log;

import org.jspecify.annotations.NullMarked;
