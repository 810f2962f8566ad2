name: a play is kept even if the catalogue lacks its song
model: star.songplays
given:
  staging.songs:
    - { song_id: S1, title: Tide, artist_id: A1, artist_name: The Quiet Rivers, duration: 200 }
  staging.events:
    - {
        page: NextSong,
        ts: 1000,
        user_id: 7,
        session_id: 1,
        level: free,
        song: Tide,
        artist: The Quiet Rivers,
      }
    - {
        page: NextSong,
        ts: 2000,
        user_id: 7,
        session_id: 1,
        level: free,
        song: Ebb,
        artist: The Quiet Rivers,
      }
    - { page: Home, ts: 3000, user_id: 7, session_id: 1, level: free }
expect:
  - { songplay_id: 0, song_id: S1 }
  - { songplay_id: 1, song_id: null }
