package dev.weft.fabric.adapters;

import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.weft.api.v1.AdapterOptions;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.fabric.workers.Models;
import dev.weft.kit.directory.T3Options;
import dev.weft.kit.error.ApiException;

/** How one adapter differs from its model. */
public record AdapterSettings(Limits lowered, AdapterOptions options) {
  /** Takes a request's settings, or refuses those that its model cannot have. */
  static AdapterSettings of(CreateAdapterRequest request, Model model) {
    for (FieldDescriptor group : request.getOptions().getAllFields().keySet()) {
      if (!model.getOptionsList().contains(group.getJsonName())) {
        throw ApiException.invalidArgument(
            "INVALID_OPTION",
            "The model %s does not take options.%s. It takes: %s."
                .formatted(
                    Models.id(model),
                    group.getJsonName(),
                    model.getOptionsCount() == 0
                        ? "none"
                        : String.join(", ", model.getOptionsList())));
      }
    }
    Model sized = sized(model, request.getOptions());
    request.getLimits().getAllFields().forEach((field, value) -> checkLimit(field, value, sized));
    return new AdapterSettings(request.getLimits(), request.getOptions());
  }

  /** Returns the model with this adapter's limits. */
  public Model applyTo(Model model) {
    return sized(model, options).toBuilder().mergeLimits(lowered).build();
  }

  /** An option may change what the hardware holds, before any limit is lowered. */
  private static Model sized(Model model, AdapterOptions options) {
    return options.hasCxgb3()
        ? model.toBuilder().mergeLimits(T3Options.tables(options.getCxgb3())).build()
        : ChipLimits.lower(model, options);
  }

  private static void checkLimit(FieldDescriptor field, Object value, Model model) {
    long asked = ((Number) value).longValue();
    long most = ((Number) model.getLimits().getField(field)).longValue();
    if (asked < 0 || asked > most) {
      throw ApiException.invalidArgument(
          "INVALID_LIMIT",
          "limits.%s is %d, and the model %s allows at most %d. A limit can only be lowered."
              .formatted(field.getJsonName(), asked, Models.id(model), most));
    }
  }
}
