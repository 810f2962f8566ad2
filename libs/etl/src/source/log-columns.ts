/** The columns that a log has without declaring them. */

/** The columns of an access log. `extra` is whatever a server adds after the user agent. */
const ACCESS_LOG_COLUMNS = {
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

/** Those of an AWS load balancer's log, by AWS's names. Processing times are in seconds. */
const ELB_LOG_COLUMNS = {
  type: 'text',
  time: 'timestamp',
  elb: 'text',
  client: 'text',
  client_port: 'integer',
  target: 'text',
  target_port: 'integer',
  request_processing_time: 'decimal(18,6)',
  target_processing_time: 'decimal(18,6)',
  response_processing_time: 'decimal(18,6)',
  elb_status_code: 'integer',
  target_status_code: 'integer',
  received_bytes: 'integer',
  sent_bytes: 'integer',
  request: 'text',
  method: 'text',
  url: 'text',
  protocol: 'text',
  user_agent: 'text',
  ssl_cipher: 'text',
  ssl_protocol: 'text',
  target_group_arn: 'text',
  trace_id: 'text',
  domain_name: 'text',
  chosen_cert_arn: 'text',
  matched_rule_priority: 'integer',
  request_creation_time: 'timestamp',
  actions_executed: 'text',
  redirect_url: 'text',
  error_reason: 'text',
  target_port_list: 'text',
  target_status_code_list: 'text',
  classification: 'text',
  classification_reason: 'text',
  conn_trace_id: 'text',
  extra: 'text',
} as const;

/** The columns of each format of log, in the order of its cells. */
export const LOG_COLUMNS = { 'access-log': ACCESS_LOG_COLUMNS, 'elb-log': ELB_LOG_COLUMNS };

/** A `format` whose lines have fixed fields, and no header. */
export type LogFormat = keyof typeof LOG_COLUMNS;

/** Whether a `format` is that of such a log. */
export const isLogFormat = (format: string | undefined): format is LogFormat =>
  format !== undefined && Object.hasOwn(LOG_COLUMNS, format);
