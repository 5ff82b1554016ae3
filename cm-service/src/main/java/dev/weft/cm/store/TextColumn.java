package dev.weft.cm.store;

import com.google.protobuf.Message;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.TextFormat;
import java.sql.SQLException;

/** Keeps a small message in a column, in protobuf's text format. */
final class TextColumn {
  private TextColumn() {}

  static String format(MessageOrBuilder message) {
    return TextFormat.printer().emittingSingleLine(true).printToString(message).strip();
  }

  /** Reads a column into a field of a message. An empty one leaves the field unset. */
  static void read(String text, Message.Builder parent, String field) throws SQLException {
    try {
      TextFormat.merge(text.isEmpty() ? "" : field + " {" + text + "}", parent);
    } catch (TextFormat.ParseException e) {
      throw new SQLException("column " + field + " is damaged", e);
    }
  }
}
