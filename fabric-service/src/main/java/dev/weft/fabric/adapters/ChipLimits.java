package dev.weft.fabric.adapters;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.api.v1.AdapterOptions;
import dev.weft.api.v1.Chip;
import dev.weft.api.v1.ChipLimit;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;

/** Applies the options that the protos mark with {@code chip_limit}. */
final class ChipLimits {
  private ChipLimits() {}

  static Model lower(Model model, AdapterOptions options) {
    Model.Builder lowered = model.toBuilder();
    for (Object group : options.getAllFields().values()) {
      ((Message) group)
          .getAllFields()
          .forEach((option, value) -> lower(lowered.getLimitsBuilder(), option, value));
    }
    return lowered.build();
  }

  private static void lower(Limits.Builder limits, FieldDescriptor option, Object value) {
    for (ChipLimit rule : option.getOptions().getExtension(Chip.chipLimit)) {
      for (String name : rule.getLimitsList()) {
        FieldDescriptor limit = Limits.getDescriptor().findFieldByName(name);
        limits.setField(
            limit, Math.min((int) limits.getField(limit), (int) value - rule.getReservedCount()));
      }
    }
  }
}
