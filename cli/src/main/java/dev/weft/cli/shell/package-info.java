/** What all client commands share: the server, the terminal, tables, units and exit codes. */
@NullMarked
package dev.weft.cli.shell;

import org.jspecify.annotations.NullMarked;
