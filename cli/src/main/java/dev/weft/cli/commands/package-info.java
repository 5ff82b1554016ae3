/** The commands that work a running Weft through its REST API. */
@NullMarked
package dev.weft.cli.commands;

import org.jspecify.annotations.NullMarked;
