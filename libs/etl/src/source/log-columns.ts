/** The columns that a log has without declaring them. */

/** The columns of an access log. `extra` is whatever a server adds after the user agent. */
export const ACCESS_LOG_COLUMNS = {
  client: 'text',
  identity: 'text',
  user_name: 'text',
  time: 'timestamp',
  request: 'text',
  method: 'text',
  path: 'text',
  protocol: 'text',
  status: 'integer',
  bytes: 'integer',
  referrer: 'text',
  user_agent: 'text',
  virtual_host: 'text',
  extra: 'text',
} as const;
