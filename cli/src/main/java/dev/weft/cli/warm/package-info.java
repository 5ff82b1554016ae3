/** Makes the JDK's AOT caches, with which the launcher starts servers and clients sooner. */
@NullMarked
package dev.weft.cli.warm;

import org.jspecify.annotations.NullMarked;
