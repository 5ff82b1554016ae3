package dev.weft.fabric.endpoints;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Endpoint;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.resource.Times;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Endpoints as rows, and back. */
final class EndpointStore {
  private static final Table ENDPOINTS =
      Table.named("endpoints")
          .key("fabric_uid", BIGINT)
          .key("id", TEXT)
          .column("uid", BIGINT)
          .column("door", TEXT)
          .column("socket_name", TEXT)
          .column("port", INT)
          .column("username", TEXT)
          .column("password_hash", BYTEA)
          .column("missing_pkey_is_not_found", BOOLEAN)
          .column("certificate", TEXT)
          .column("private_key", BYTEA)
          .column("create_time", TIMESTAMP);

  private EndpointStore() {}

  static Row row(StoredEndpoint endpoint) {
    Endpoint settings = endpoint.settings();
    Endpoint.Mad mad = settings.getMad();
    Endpoint.Ufm ufm = settings.getUfm();
    Password password = endpoint.password();
    int port = settings.hasUfm() ? ufm.getPort() : mad.getUdpPort();
    return ENDPOINTS.put(
        endpoint.fabric().uid(),
        endpoint.id(),
        endpoint.uid(),
        settings.getDoorCase().name(),
        mad.hasSocketName() ? mad.getSocketName() : null,
        port == 0 ? null : port,
        settings.hasUfm() ? ufm.getUsername() : null,
        password == null ? null : password.stored(),
        settings.hasUfm() ? ufm.getMissingPkeyIsNotFound() : null,
        ufm.getTls() ? settings.getCertificate() : null,
        ufm.getTls() ? endpoint.privateKey().toByteArray() : null,
        Times.instant(settings.getCreateTime()));
  }

  static Row deleteRow(StoredEndpoint endpoint) {
    return ENDPOINTS.delete(endpoint.fabric().uid(), endpoint.id());
  }

  static List<StoredEndpoint> load(Database database, Fabrics fabrics) {
    List<StoredEndpoint> all = new ArrayList<>();
    database.query(
        "select * from endpoints",
        row -> all.add(read(row, requireNonNull(fabrics.withUid(row.getLong("fabric_uid"))))));
    return all;
  }

  private static StoredEndpoint read(ResultSet row, LiveFabric fabric) throws SQLException {
    Endpoint.Builder settings =
        StoredEndpoint.named(
            fabric, row.getString("id"), row.getTimestamp("create_time").toInstant());
    byte[] hash = row.getBytes("password_hash");
    byte[] key = row.getBytes("private_key");
    if (Endpoint.DoorCase.valueOf(row.getString("door")) == Endpoint.DoorCase.UFM) {
      settings
          .setCertificate(key == null ? "" : row.getString("certificate"))
          .getUfmBuilder()
          .setPort(row.getInt("port"))
          .setUsername(row.getString("username"))
          .setTls(key != null)
          .setMissingPkeyIsNotFound(row.getBoolean("missing_pkey_is_not_found"));
    } else if (row.getString("socket_name") != null) {
      settings.getMadBuilder().setSocketName(row.getString("socket_name"));
    } else {
      settings.getMadBuilder().setUdpPort(row.getInt("port"));
    }
    return new StoredEndpoint(
        row.getLong("uid"),
        fabric,
        settings.build(),
        hash == null ? null : new Password(hash),
        key == null ? ByteString.EMPTY : ByteString.copyFrom(key));
  }
}
