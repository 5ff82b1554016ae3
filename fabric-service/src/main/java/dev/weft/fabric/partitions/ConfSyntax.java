package dev.weft.fabric.partitions;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.weft.fabric.formats.Findings;
import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Cuts a partitions.conf into rules: {@code name=pkey, flags : members ;}. */
final class ConfSyntax {
  private static final CharMatcher BLANK = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));
  private static final Splitter COMMAS = Splitter.on(',').trimResults(BLANK);
  private static final Pattern SECOND_HEAD = Pattern.compile("\\h*(defmember\\h*=\\h*\\w+)\\h*:");

  /** A word, and what follows its {@code =}: empty if it has none. */
  record Item(int line, String word, String value) {
    static Item of(int line, String text) {
      int equals = text.indexOf('=');
      return equals < 0
          ? new Item(line, text, "")
          : new Item(
              line,
              BLANK.trimFrom(text.substring(0, equals)),
              BLANK.trimFrom(text.substring(equals + 1)));
    }

    String quoted() {
      return Findings.quote(value.isEmpty() ? word : word + "=" + value);
    }
  }

  /** One definition, up to its semicolon. */
  record Rule(Item head, List<Item> flags, List<Item> members) {}

  private final List<Rule> rules = new ArrayList<>();
  private final Findings findings;
  private @Nullable Rule open;
  private int line;

  private ConfSyntax(Findings findings) {
    this.findings = findings;
  }

  static List<Rule> read(String text, Findings findings) {
    var syntax = new ConfSyntax(findings);
    text.lines().forEach(syntax::readLine);
    if (syntax.open != null) {
      findings.warn(
          syntax.open.head.line, "This definition has no \";\" at its end. Is the file cut off?");
    }
    if (syntax.rules.isEmpty()) {
      throw refusal(
          1,
          "The file defines no partition. Send it with its line ends: curl --data-binary @FILE.");
    }
    return syntax.rules;
  }

  static ApiException refusal(int line, String cause) {
    return Findings.onLine(line, ApiException.invalidArgument("INVALID_PARTITIONS", cause));
  }

  private void readLine(String text) {
    line++;
    int comment = text.indexOf('#');
    Iterator<String> pieces =
        Splitter.on(';').split(comment < 0 ? text : text.substring(0, comment)).iterator();
    while (pieces.hasNext()) {
      String piece = BLANK.trimFrom(pieces.next());
      if (!piece.isEmpty()) {
        readPiece(piece);
      }
      if (pieces.hasNext()) {
        open = null;
      }
    }
  }

  private void readPiece(String piece) {
    String body = piece;
    if (open == null) {
      int colon = piece.indexOf(':');
      if (colon < 0) {
        throw refusal(
            line,
            Findings.quote(piece)
                + " is not a definition. Write name=pkey, flags and \":\" on one line, or put \"#\""
                + " before a comment.");
      }
      List<Item> head = items(piece.substring(0, colon));
      open = new Rule(head.removeFirst(), head, new ArrayList<>());
      rules.add(open);
      body = piece.substring(colon + 1);
      Matcher second = SECOND_HEAD.matcher(body); // OpenSM's manual has this form too.
      if (second.lookingAt()) {
        head.add(Item.of(line, second.group(1)));
        body = body.substring(second.end());
      }
    }
    for (Item item : items(body)) {
      if (item.word.equals("mgid")) {
        findings.warn(line, "Weft makes no multicast group from a file, so this one is ignored.");
        return; // Its flags take the rest of the line.
      }
      if (!item.word.isEmpty() || !item.value.isEmpty()) {
        open.members.add(item);
      }
    }
  }

  private List<Item> items(String text) {
    return COMMAS
        .splitToStream(text)
        .map(item -> Item.of(line, item))
        .collect(Collectors.toCollection(ArrayList::new));
  }
}
