-- ECHO or RPING, and how long a client may be silent. Null if the listener's user posts the work.
alter table listeners add column responder text, add column idle_timeout_ms bigint;
