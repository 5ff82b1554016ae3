/** What {@code weft up --demo} does. */
@NullMarked
package dev.weft.cli.demo;

import org.jspecify.annotations.NullMarked;
