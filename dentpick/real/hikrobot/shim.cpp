// A flat C interface over Hikrobot's MPSDK, for ctypes. It relies on names alone: the layouts, field types,
// array sizes, enum values and linkage all come from the headers that it is compiled against.
#include <cstdint>
#include <cstring>
#include <mutex>

// In the order known to compile.
#include "MP_Public_API.h"
#include "MP_Public_Struct.h"
#include "MP_Public_Error.h"
#include "MP_Public_Defines.h"
#include "MP_HAR_API.h"
#include "MP_HAR_Struct.h"
#include "MP_Motion_API.h"
#include "MP_Motion_Struct.h"

namespace {

using Result = int64_t;
constexpr Result NO_HANDLE = -1, TOO_LONG = -2;
constexpr int PUBLISH_MS = 50;
constexpr int64_t EMERGENCY = 1, GATE = 2, SERVO_OFF = 4;

struct Status {  // mirrored in link.py
  double joints[6], flange[6];
  int64_t joint_count, controller;
  int64_t samples, moving_samples, still_samples;  // the last counts those in a row
  int64_t faults, latched;                         // now, and ever since `watch`
};

struct Session {
  MP_HANDLE handle{};
  ST_HAR_SUBSCRIBE_MESSAGE_DATA subscription{};
  ST_MOTION_CALLBACK_DATA motion_callback{};
  ST_ROBOT_WORK_MODE first_mode{};
  std::mutex lock;
  Status status{};
  bool watching = false;
};

template <class Field, class Value> void set(Field& field, Value value) { field = static_cast<Field>(value); }

template <class Value> int64_t number(Value value) { return static_cast<int64_t>(value); }

template <class Field> bool set_text(Field& field, const char* text) {
  if (std::strlen(text) >= sizeof field) return false;
  std::memcpy(&field[0], text, std::strlen(text) + 1);
  return true;
}

template <class Pose> void read_pose(const Pose& pose, double* out) {
  out[0] = pose.dX, out[1] = pose.dY, out[2] = pose.dZ;
  out[3] = pose.dRoll, out[4] = pose.dPitch, out[5] = pose.dYaw;
}

// Powered and at rest, a real arm reports servo 1, motion 0, emergency 0 and gate 0.
void on_status(ST_COMMON_CALLBACK_DATA* message) {
  if (!message || !message->pData || !message->pUser) return;
  auto& session = *(Session*)message->pUser;
  const auto& robot = *(const ST_HAR_ROBOT_STATUS*)message->pData;
  std::lock_guard<std::mutex> held(session.lock);
  Status& status = session.status;
  for (int i = 0; i < 6; ++i) status.joints[i] = robot.dJnt[i];
  read_pose(robot.stBasePose, status.flange);
  status.joint_count = number(robot.nJntNum);
  status.controller = number(robot.eControllerStatus);
  const bool moving = number(robot.eMovStatus) != 0;
  status.samples += 1;
  status.moving_samples += moving;
  status.still_samples = moving ? 0 : status.still_samples + 1;
  status.faults = (number(robot.eEmergencyStatus) ? EMERGENCY : 0) |
                  (number(robot.eSafetyGateStatus) ? GATE : 0) |
                  (number(robot.eServoStatus) != 1 ? SERVO_OFF : 0);
  if (session.watching) status.latched |= status.faults;
}

// Registered because the only sequence known to work does so. When it fires is not public.
void on_motion(ST_COMMON_CALLBACK_DATA*) {}

}  // namespace

#define CALL(name, ...) extern "C" Result shim_##name(Session* s, ##__VA_ARGS__)
#define PLAIN(name, function) CALL(name) { return number(function(s->handle)); }

extern "C" int shim_version() { return 1; }

// Never freed, so that a late callback or reader finds it still there.
extern "C" Session* shim_session() { return new Session; }

extern "C" void shim_status(Session* s, Status* out) {
  std::lock_guard<std::mutex> held(s->lock);
  *out = s->status;
}

extern "C" void shim_watch(Session* s) {
  std::lock_guard<std::mutex> held(s->lock);
  s->watching = true;
}

CALL(create) { return (s->handle = MP_CreateHandle()) ? 0 : NO_HANDLE; }

CALL(connect, const char* address, int port) {
  ST_ROBOT_CONNECT_INFO info{};
  if (!set_text(info.stCtrlServerInfo.szIpAddr, address)) return TOO_LONG;
  set(info.stCtrlServerInfo.nPort, port);
  return number(MP_ConnectRobotWithIP(s->handle, &info));
}

CALL(subscribe) {
  set(s->subscription.stMessage.eMessageType, E_MP_HAR_ROBOT_STATUS_MSG_TYPE);
  set(s->subscription.stMessage.uPublishTime, PUBLISH_MS);
  s->subscription.fCallback = on_status;
  s->subscription.pUserData = s;
  return number(MP_HAR_SubscribeMessage(s->handle, &s->subscription));
}

CALL(log_in, const char* password) {
  ST_USER_INFO user{};
  set(user.eUserType, E_MP_USER_PROGRAMMER);
  return set_text(user.szUserPwd, password) ? number(MP_SwitchUser(s->handle, &user)) : TOO_LONG;
}

CALL(follow_motion) {
  set(s->motion_callback.eType, E_MP_CALLBACK_FUN_MOTION_STATE);
  s->motion_callback.fCallback = on_motion;
  s->motion_callback.pUserData = s;
  return number(MP_SetMotionUserCallback(s->handle, &s->motion_callback));
}

CALL(remember_mode) { return number(MP_GetRobotWorkMode(s->handle, &s->first_mode)); }

CALL(restore_mode) {
  ST_ROBOT_WORK_MODE mode{};
  mode.eWorkMode = s->first_mode.eWorkMode;
  return number(MP_SetRobotWorkMode(s->handle, &mode));
}

CALL(set_automatic) {
  ST_ROBOT_WORK_MODE mode{};
  set(mode.eWorkMode, E_MP_WORKING_MODE_AUTO);
  return number(MP_SetRobotWorkMode(s->handle, &mode));
}

CALL(is_automatic, int* answer) {
  ST_ROBOT_WORK_MODE mode{};
  const Result result = number(MP_GetRobotWorkMode(s->handle, &mode));
  *answer = number(mode.eWorkMode) == number(E_MP_WORKING_MODE_AUTO);
  return result;
}

CALL(set_run_mode) {
  ST_MOTION_MODE mode{};
  set(mode.eMode, E_MP_MOTION_EQUILIBRIUM_MODE);
  return number(MP_SetMotionRunMode(s->handle, &mode));
}

CALL(active_tool, int* id, double* pose) {
  ST_TOOL_SIMPLE_INFO active{};
  if (const Result result = number(MP_GetActivateTool(s->handle, &active))) return result;
  ST_TOOL_INDEX index{};
  ST_HAR_TOOL tool{};
  set(index.nToolID, active.nToolID);
  set(*id, active.nToolID);
  const Result result = number(MP_HAR_GetToolInfo(s->handle, &index, &tool));
  read_pose(tool.stBody.stPoseE, pose);
  return result;
}

CALL(add_target, int linear, const double* values, int path, int percent, int tool) {
  ST_MOTION_MOV_PARAM move{};
  set(move.nPathID, path);
  set(move.stMotionTarget.nTargetId, path + 1);
  set(move.stMotionTarget.eTargetType, linear ? E_MP_TARGET_POSE_EULER : E_MP_TARGET_POSE_JNT);
  for (int i = 0; i < 6; ++i) move.stMotionTarget.szTargetPos[i] = values[i];
  set(move.stMotionParam.nSpeedPercent, percent);
  set(move.stMotionParam.nBlendRadius, 0);
  set(move.stMotionParam.stCsSelect.nCsType, linear ? 1 : 0);
  set(move.stMotionParam.stCsSelect.nCsID, 0);
  set(move.stMotionParam.nToolId, tool);
  set(move.stMotionParam.nWorkPieceId, -1);
  return linear ? number(MP_AddMovlTarget(s->handle, &move)) : number(MP_AddMovjTarget(s->handle, &move));
}

CALL(unsubscribe) { return number(MP_HAR_UnsubscribeMessage(s->handle, &s->subscription.stMessage)); }

PLAIN(request_control, MP_RequestControlAccess)
PLAIN(release_control, MP_ReleaseControlAccess)
PLAIN(clear_alarms, MP_EliminateAllAlarm)
PLAIN(motor_on, MP_SetMotorOn)
PLAIN(motor_off, MP_SetMotorOff)
PLAIN(enter_motion_mode, MP_EnterRealTimeMotionMode)
PLAIN(exit_motion_mode, MP_ExitRealTimeMotionMode)
PLAIN(clear_targets, MP_ClearMotionTarget)
PLAIN(start, MP_StartRealTimeMotion)
PLAIN(stop, MP_StopRealTimeMotion)
PLAIN(disconnect, MP_DisconnectRobot)
PLAIN(destroy, MP_DestroyHandle)
