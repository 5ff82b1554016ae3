package dev.weft.cli.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.Driver;

class JdbcUrlsTest {
  @ParameterizedTest
  @CsvSource({
    "postgresql://u:p@db:5433/weft,                   db,    5433, weft, u, p",
    "postgres://u:a+b&c%40d=e@db/weft?sslmode=require, db,    5432, weft, u, a+b&c@d=e",
    "postgresql://u:p@ss@db/weft,                     db,    5432, weft, u, p@ss",
    "postgresql://u@[::1]:1,                          [::1], 1,    u,    u,",
    "jdbc:postgresql://db/weft?user=u&password=p%2Bq, db,    5432, weft, u, p+q"
  })
  void theDriverReadsWhatPsqlWould(
      String url, String host, String port, String name, String user, String password) {
    Properties read = Driver.parseURL(JdbcUrls.of(url, null), null);

    assertThat(read)
        .containsEntry("PGHOST", host)
        .containsEntry("PGPORT", port)
        .containsEntry("PGDBNAME", name)
        .containsEntry("user", user);
    assertThat(read.getProperty("password")).isEqualTo(password);
  }

  @Test
  void aPasswordFromAFileIsTakenAsItIs() {
    assertThat(Driver.parseURL(JdbcUrls.of("postgresql://u:old@db/weft", "a b&%+"), null))
        .containsEntry("password", "a b&%+");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mysql://u:secret@db/x",
        "db:5432",
        "postgresql://u:secret/x@db/weft",
        "postgresql://u:secret@db/a/b",
        "postgresql://u:secret@db:99999/weft",
        "postgresql://u:secret%@db/weft"
      })
  void aBadUrlIsRefusedWithoutBeingQuoted(String url) {
    assertThatThrownBy(() -> JdbcUrls.of(url, null))
        .hasMessageContaining("postgresql://USER@HOST")
        .hasMessageNotContaining("secret");
  }
}
