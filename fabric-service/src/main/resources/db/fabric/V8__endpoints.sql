-- Doors onto fabrics. A column that a door does not use is null.
create table endpoints (
  fabric_uid                bigint,
  id                        text,
  uid                       bigint not null,
  door                      text not null, -- MAD or UFM
  socket_name               text,
  port                      int,
  username                  text,
  password_hash             bytea,         -- 16 bytes of salt, then PBKDF2 with HMAC-SHA-256
  missing_pkey_is_not_found boolean,
  certificate               text,          -- PEM; null without TLS
  private_key               bytea,         -- PKCS #8
  create_time               timestamptz not null,
  primary key (fabric_uid, id)
);
