SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'SQL_ASCII';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.mutuals_chunks (
    generation bigint NOT NULL,
    number bigint NOT NULL,
    blob bytea NOT NULL
);
ALTER TABLE ONLY public.mutuals_chunks ALTER COLUMN blob SET STORAGE EXTERNAL;
CREATE TABLE public.mutuals_format (
    version bigint NOT NULL
);
CREATE TABLE public.mutuals_log (
    sequence bigint NOT NULL,
    stamp bigint NOT NULL,
    bytes_before bigint NOT NULL,
    written_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    blob bytea NOT NULL
);
ALTER TABLE ONLY public.mutuals_log ALTER COLUMN blob SET STORAGE EXTERNAL;
CREATE TABLE public.mutuals_snapshot (
    generation bigint NOT NULL,
    sequence bigint NOT NULL,
    stamp bigint NOT NULL,
    bytes bigint NOT NULL,
    written_at timestamp with time zone DEFAULT now() NOT NULL,
    manifest bytea NOT NULL
);
CREATE TABLE public.mutuals_tip (
    history bigint NOT NULL,
    sequence bigint NOT NULL,
    stamp bigint NOT NULL,
    log_bytes bigint DEFAULT 0 NOT NULL,
    single boolean DEFAULT true NOT NULL,
    CONSTRAINT mutuals_tip_single_check CHECK (single)
);
COPY public.mutuals_chunks (generation, number, blob) FROM stdin;
2	1	\\x01fe28b52ffd24329101000a300a07000102030405061207030302030404031a16616e6e626f6263796465657a6fc3ab676f6e656f6c642201032a01048e7e009d
2	2	\\x01fe28b52ffd241bd90000121908011a050001020405220502020101012a0701050002030000a1cf977d
2	3	\\x01fe28b52ffd241de90000121b080110011a050001020306220503010101012a0701030100010200c5f5da84
2	4	\\x01fe28b52ffd2410810000120e08021a020002220201012a020300c427d625
2	5	\\x01fe28b52ffd24129100001210080210011a020003220201012a02020023034def
2	6	\\x01fe28b52ffd2410810000120e08031a020103220201012a020301f1754ba7
2	7	\\x01fe28b52ffd24129100001210080310011a020103220201012a020301953349c7
\.
COPY public.mutuals_format (version) FROM stdin;
1
\.
COPY public.mutuals_log (sequence, stamp, bytes_before, written_at, blob) FROM stdin;
4	39092176992165827	292	2027-01-04 10:09:50.741034+00	\\x01fe28b52ffd647b008d0700240a0a14093a977927958792de100419c35f1dbb20e28a0011df8cfd1b5f2483071ad9020a180108090a0b0c0d0e0f1002030405060712260b020c020b020c020d0b020b0c0b0c0d0c0b0c0b03030304020303040303041a8702762d4e6f6e65637946616c735472755472754e6f6e6554727565616e6e6f6c64626f627a6fc3ab6379616e6e616e6e7a6fc3ab646565626f62676f6e65220b0a066c6f67676564120132210020c04bc2cf062e028e0e5ce10252036012a45c78196074802d107a4948da801b8ee2200010c4bc000a602eb0f01ea708c85cb8d9202604a204721e80d9464c48603a3c8a70aee4510290016b95332f
5	-6203737478601095473	549	2027-01-04 10:09:50.741736+00	\\x01fe28b52ffd242e7101000a14093a977927958792de100519cf4634cca1e5e7a911c35f1dbb20e28a001a0d220b0a09666f72676f7474656ee7748d76
\.
COPY public.mutuals_snapshot (generation, sequence, stamp, bytes, written_at, manifest) FROM stdin;
2	3	541316371124686047	354	2027-01-04 10:09:48.932567+00	\\x01fe28b52ffd243ce101000a14093a977927958792de100319df8cfd1b5f2483071001180725088e725f2807320e0a09666f72676f7474656e12013132090a046b6570741201313499807d
\.
COPY public.mutuals_tip (history, sequence, stamp, log_bytes, single) FROM stdin;
-2408713776007637190	5	-6203737478601095473	610	t
\.
ALTER TABLE ONLY public.mutuals_chunks
    ADD CONSTRAINT mutuals_chunks_pkey PRIMARY KEY (generation, number);
ALTER TABLE ONLY public.mutuals_log
    ADD CONSTRAINT mutuals_log_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.mutuals_snapshot
    ADD CONSTRAINT mutuals_snapshot_pkey PRIMARY KEY (generation);
ALTER TABLE ONLY public.mutuals_tip
    ADD CONSTRAINT mutuals_tip_pkey PRIMARY KEY (single);
