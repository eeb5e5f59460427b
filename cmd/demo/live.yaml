# Merged over collector.yaml while the run plays at its recorded pace. The demo adds the status page's address.
processors:
  slo:
    # The short window shows the surge of 50 s come and go. The long one holds the whole run.
    windows: [30s, 5m]
    # The recorded spans and scrapes both come every 5 s.
    lateness: 6s
    flush_interval: 1s
