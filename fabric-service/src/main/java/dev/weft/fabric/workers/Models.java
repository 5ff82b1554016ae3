package dev.weft.fabric.workers;

import static dev.weft.kit.store.Table.Type.TEXT;

import com.google.common.base.Splitter;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.ProtoText;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** The adapter models that workers have announced. The latest announcement of each counts. */
public final class Models {
  private static final String COLLECTION = "models";
  private static final Table MODELS =
      Table.named("models")
          .key("name", TEXT)
          .column("description", TEXT)
          .column("transport", TEXT)
          .column("link_layer", TEXT)
          .column("limits", TEXT)
          .column("options", TEXT)
          .column("faults", TEXT)
          .column("traits", TEXT);

  private final ConcurrentNavigableMap<String, Model> byName = new ConcurrentSkipListMap<>();

  public Models(Database database) {
    database.query(
        "select * from models",
        row ->
            byName.put(
                row.getString("name"),
                ProtoText.read(row.getString("traits"), Model.newBuilder())
                    .setName(row.getString("name"))
                    .setDescription(row.getString("description"))
                    .setTransport(Model.Transport.valueOf(row.getString("transport")))
                    .setLinkLayer(LinkLayer.valueOf(row.getString("link_layer")))
                    .setLimits(ProtoText.read(row.getString("limits"), Limits.newBuilder()))
                    .addAllOptions(
                        Splitter.on(' ').omitEmptyStrings().split(row.getString("options")))
                    .addAllFaults(
                        Splitter.on(' ').omitEmptyStrings().split(row.getString("faults")))
                    .build()));
  }

  public static String id(Model model) {
    return Names.idIn(COLLECTION, model.getName());
  }

  public boolean isEmpty() {
    return byName.isEmpty();
  }

  /** Finds a model by name or id, or refuses with those that exist. */
  public Model require(String nameOrId) {
    Model model = byName.get(Names.qualify(COLLECTION, nameOrId));
    if (model == null) {
      throw ApiException.invalidArgument(
          "UNKNOWN_MODEL",
          "There is no model \"%s\". Use one of: %s."
              .formatted(
                  nameOrId,
                  byName.values().stream().map(Models::id).collect(Collectors.joining(", "))));
    }
    return model;
  }

  public Page<Model> page(int size, String token) {
    return Page.ofIds(byName, _ -> true, COLLECTION, size, token);
  }

  /** Takes a worker's models, and returns the rows of those that are new or changed. */
  List<Row> announce(List<Model> models) {
    List<Row> rows = new ArrayList<>();
    for (Model model : models) {
      if (!model.equals(byName.put(model.getName(), model))) {
        rows.add(
            MODELS.put(
                model.getName(),
                model.getDescription(),
                model.getTransport().name(),
                model.getLinkLayer().name(),
                ProtoText.write(model.getLimits()),
                String.join(" ", model.getOptionsList()),
                String.join(" ", model.getFaultsList()),
                ProtoText.write(traitsOf(model))));
      }
    }
    return rows;
  }

  private static Model traitsOf(Model model) {
    return model.toBuilder()
        .clearName()
        .clearDescription()
        .clearTransport()
        .clearLinkLayer()
        .clearLimits()
        .clearOptions()
        .clearFaults()
        .build();
  }
}
