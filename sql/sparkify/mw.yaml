name: sparkify
timezone: UTC

# To read from S3, give each source a URL, such as files: s3://bucket/log_data/**/*.json
sources:
  staging.events:
    description: One row per line of the event log, repeats included
    files: data/log_data/**/*.json
    columns:
      artist: text
      song: text
      length: double # of the track, in seconds
      auth: text
      first_name: text
      last_name: text
      gender: text
      level: text # free or paid, as of this event
      location: text
      user_agent: text
      method: text
      page: text # NextSong is a play
      status: integer
      registration: integer # epoch milliseconds
      session_id: integer
      item_in_session: integer
      ts: integer # epoch milliseconds
      user_id: integer

  staging.songs:
    description: One row per song in the catalogue's files, repeats included
    files: data/song_data/**/*.json
    columns:
      num_songs: integer
      artist_id: text
      artist_latitude: double
      artist_longitude: double
      artist_location: text
      artist_name: text
      song_id: text
      title: text
      duration: double # in seconds
      year: integer # 0 if not known
