package dev.weft.gateway;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.Message;
import com.google.protobuf.Timestamp;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import java.util.List;
import java.util.Random;

/** Fills every field of any message with seeded values. */
final class RandomMessages {
  private static final List<String> PIECES =
      List.of("a", " ", "\"", "\\", "/", "&", "=", "+", "%", ";", "<", "\n", "é", "😀");
  private static final int MAX_DEPTH = 4;

  private final Random random;

  RandomMessages(long seed) {
    random = new Random(seed);
  }

  Message like(Message prototype) {
    return fill(prototype.newBuilderForType(), 0);
  }

  private Message fill(Message.Builder message, int depth) {
    if (message instanceof Duration.Builder) {
      return Durations.fromNanos(random.nextLong());
    }
    if (message instanceof Timestamp.Builder) {
      return Timestamps.fromNanos(random.nextLong());
    }
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      if (depth < MAX_DEPTH && field.isRepeated()) {
        for (int i = random.nextInt(field.isMapField() ? 2 : 3); i > 0; i--) {
          message.addRepeatedField(field, value(message, field, depth));
        }
      } else if (depth < MAX_DEPTH && random.nextInt(5) > 0) {
        message.setField(field, value(message, field, depth));
      }
    }
    return message.build();
  }

  private Object value(Message.Builder parent, FieldDescriptor field, int depth) {
    return switch (field.getJavaType()) {
      case INT -> random.nextInt();
      case LONG -> random.nextLong();
      case FLOAT -> random.nextFloat();
      case DOUBLE -> random.nextDouble();
      case BOOLEAN -> random.nextBoolean();
      case STRING -> pick(PIECES) + pick(PIECES) + pick(PIECES);
      case BYTE_STRING -> ByteString.copyFromUtf8(pick(PIECES) + pick(PIECES));
      case ENUM -> pick(field.getEnumType().getValues());
      case MESSAGE -> fill(parent.newBuilderForField(field), depth + 1);
    };
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
