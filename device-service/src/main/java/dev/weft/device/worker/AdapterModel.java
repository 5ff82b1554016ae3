package dev.weft.device.worker;

import dev.weft.api.v1.Model;
import dev.weft.device.amso1100.Amso1100Engine;
import dev.weft.device.cxgb3.Cxgb3Engine;
import dev.weft.device.cxgb3.Cxgb3Model;
import dev.weft.device.hfi1.Hfi1Engine;
import dev.weft.device.hfi1.Hfi1Model;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.nes.NesEngine;
import dev.weft.device.nes.NesModel;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Engine;
import dev.weft.device.offload.GenericModels;
import dev.weft.device.roce.RoceEngine;
import dev.weft.kit.resource.Names;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;

/** The kinds of adapter that a worker hosts: what each says of itself, and its engine. */
@SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
public enum AdapterModel {
  AMSO1100(Amso1100Engine::describe, Amso1100Engine::new),
  CXGB3(Cxgb3Model::describe, Cxgb3Engine::new),
  HFI1(Hfi1Model::describe, Hfi1Engine::new),
  IB(GenericModels::ib, IbEngine::new),
  IWARP(GenericModels::extendedIwarp, IwarpEngine::new),
  NES(NesModel::describe, NesEngine::new),
  ROCE(RoceEngine::describe, RoceEngine::new);

  private final Model model;
  private final Function<AdapterParts, Engine> engine;

  AdapterModel(Supplier<Model.Builder> description, Function<AdapterParts, Engine> engine) {
    model = description.get().setName("models/" + id()).build();
    this.engine = engine;
  }

  static AdapterModel of(Model model) {
    return valueOf(Names.idIn("models", model.getName()).toUpperCase(Locale.ROOT));
  }

  /** Describes it as the worker's hello does. */
  public Model describe() {
    return model;
  }

  String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  Engine newEngine(AdapterParts parts) {
    return engine.apply(parts);
  }
}
