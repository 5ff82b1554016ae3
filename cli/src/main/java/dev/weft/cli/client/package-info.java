/** Calls a running Weft as a user would. */
@NullMarked
package dev.weft.cli.client;

import org.jspecify.annotations.NullMarked;
