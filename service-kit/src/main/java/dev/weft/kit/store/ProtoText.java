package dev.weft.kit.store;

import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import java.util.function.Supplier;

/** A message in a text column, where a person can read it. */
public final class ProtoText {
  private ProtoText() {}

  public static String write(Message message) {
    return TextFormat.printer().emittingSingleLine(true).printToString(message);
  }

  /** Fills a field's builder from a column. An empty column leaves the field unset. */
  public static void readIfAny(String text, Supplier<Message.Builder> field) {
    if (!text.isEmpty()) {
      var _ = read(text, field.get());
    }
  }

  /** Fills a builder from a column, and returns it. */
  public static <B extends Message.Builder> B read(String text, B builder) {
    try {
      TextFormat.Parser.newBuilder().setAllowUnknownFields(true).build().merge(text, builder);
      return builder;
    } catch (TextFormat.ParseException e) {
      throw new IllegalStateException("A stored message is damaged: " + text, e);
    }
  }
}
