/** What the tests of several modules share. */
@NullMarked
package dev.weft.testkit;

import org.jspecify.annotations.NullMarked;
