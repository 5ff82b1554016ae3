version: v2
modules:
  - path: src/main/protobuf
  # Imports, unpacked from their jars by the lint profile.
  - path: target/imports
    lint:
      ignore: [target/imports]
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Nested enums read RTS, not QP_STATE_RTS, and a CPL status of 0 means success.
    - ENUM_VALUE_PREFIX
    - ENUM_ZERO_VALUE_SUFFIX
    # The AIPs return the resource itself, and streams between services name their messages.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
