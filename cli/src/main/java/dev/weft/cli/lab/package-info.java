/** Lab files: the API's Create requests in YAML, applied and deleted as a whole. */
@NullMarked
package dev.weft.cli.lab;

import org.jspecify.annotations.NullMarked;
